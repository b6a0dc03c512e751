"""The lift of one program, and the files and tables that it leaves."""
