"""Programs, lower bounds and exact searches that plans and learners rest on."""
