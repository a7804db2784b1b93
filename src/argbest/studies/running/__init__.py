"""`argbest run`: work a study's trials with a command."""
