"""What people read: summaries, claims, figures and exports."""
