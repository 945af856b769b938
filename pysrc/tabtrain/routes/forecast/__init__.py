"""What comes next in a dated table."""
