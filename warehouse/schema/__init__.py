"""How an input table, a derived table and a study's records are declared."""
