"""What was released keeps working: programs written against it, and the data that it stored.

The files in `data/` were recorded from commit c4d0926. When one of these tests fails, change the product, not them.
"""
