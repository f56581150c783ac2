-- The digest of the definition from which each derived table was last computed.
CREATE TABLE store.definitions (name VARCHAR NOT NULL, digest VARCHAR NOT NULL);
