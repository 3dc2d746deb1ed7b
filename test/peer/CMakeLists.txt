orrery_test(Orrery::peer OpenSSL::Crypto)
