"""Each protocol, through its maker's SDK. An SDK takes a second to import, so it waits for use."""
