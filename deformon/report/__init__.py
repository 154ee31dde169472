"""From results to what people read: the terminal, data files, figures and documents."""
