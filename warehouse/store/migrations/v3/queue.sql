-- A review is compared with the record and the predicted class themselves.
ALTER TABLE store.queue DROP COLUMN signature;
