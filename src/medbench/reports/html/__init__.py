"""The HTML report, and the look and charts that other pages can share."""
