// Reads programs from disk.
