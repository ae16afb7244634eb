# The settings of all three roles in docker-compose.yml, where this folder is /etc/tidegate.
# docs/reference/settings.md lists every key.
temporal:
  uiUrl: http://127.0.0.1:8233

# publicUrl: https://tidegate.example.com:8080
# tls:
#   certFile: /etc/tidegate/fullchain.pem
#   keyFile: /etc/tidegate/key.pem
