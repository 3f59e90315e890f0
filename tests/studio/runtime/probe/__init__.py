"""An app whose tasks let a test watch a worker from outside its process."""
