"""`panel`: a few genes and one linear formula on their logarithms, for an assay."""
