"""The public `Warehouse`, and the work that takes several of the layers below it."""
