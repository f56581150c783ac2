"""Format 1 kept no history, so its loads belong to no delivery and list no changes."""

LOADS_WITHOUT_HISTORY = """(
    FROM store.loads
    ANTI JOIN store.deliveries d ON load_id BETWEEN d.first_load_id AND d.last_load_id
)"""
