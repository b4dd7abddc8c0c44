"""The folder that goes on PYTHONPATH while the patch is on. Any other module here would hide one of the program's."""
