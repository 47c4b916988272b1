"""From YAML text to the validated settings of every run."""
