"""The commands behind `python -m vaelib`: check, warm, copy and export the course."""
