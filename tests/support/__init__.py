"""What tests share: commands, homes, pages and a browser."""
