"""Models that know more of a patient than the genes and the class: covariates and follow-up."""
