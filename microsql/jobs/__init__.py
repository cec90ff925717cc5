"""What joins the layers for each command."""
