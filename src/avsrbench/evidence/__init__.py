"""What a results folder says of itself: its records, the trail behind a cell, and the bundle for a reviewer."""
