"""Did the network keep its shape between two epochs, and if not, which points moved?"""
