"""Work out specifications on concrete values, from the SST log and without a solver."""
