"""Where a writer works, the checks that run there, and bringing its work into the checkout."""
