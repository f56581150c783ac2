"""The studies, and the machinery that trains, evaluates and explains all of them."""
