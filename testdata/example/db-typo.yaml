replicaCont: 3
