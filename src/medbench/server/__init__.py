"""The platform: hidden answers, submissions and a leaderboard. Needs the `server` extra."""
