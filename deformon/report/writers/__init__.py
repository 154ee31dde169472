"""One thin writer for each format: `write(document, stream)`."""
