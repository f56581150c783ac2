"""Where the data lives: the home, its generations, backups, erasure, and what people decide."""
