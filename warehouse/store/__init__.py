"""How the warehouse is written: generations, recomputing, backups, erasure and decisions."""
