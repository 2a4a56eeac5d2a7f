"""What all figures and pictures share."""
