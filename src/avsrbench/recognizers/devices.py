from avsrbench.networks.devices import choose_device as choose_device
