"""The pretrained networks: fetching, converting and running them."""
