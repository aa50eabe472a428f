"""The tabs of the Check page."""
