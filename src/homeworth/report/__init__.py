"""Every sentence, page and chart. Matplotlib and Jinja load on first use."""
