"""What rules are built from, and the parts that several share."""
