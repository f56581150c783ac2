"""The Leaderboard page's tabs."""
