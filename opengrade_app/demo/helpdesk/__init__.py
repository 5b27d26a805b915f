"""The application that the demo watches: the help desk of Fernwheel, an invented e-bike maker."""
