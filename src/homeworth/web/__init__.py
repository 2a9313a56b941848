"""The web app: pages and a JSON API over the Python API. `app.create_app` puts it together."""
