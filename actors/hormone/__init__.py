"""The four hormones."""
