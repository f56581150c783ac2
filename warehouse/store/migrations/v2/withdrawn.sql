-- Withdrawals now live in the durable store. This table lists those that the warehouse has carried
-- out, and is their second copy. `likeness` is null for one recorded in format 1.
ALTER TABLE store.withdrawn ADD COLUMN likeness VARCHAR;
