"""One package a page: settings → study → figures."""
