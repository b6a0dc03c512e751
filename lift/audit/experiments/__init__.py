"""Try executable functions on small inputs: draw the inputs, run the code, and judge the results."""
