orrery_layer(datagram PUBLIC Orrery::network PRIVATE Orrery::packets)
