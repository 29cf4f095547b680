#!/bin/sh
# Stands in for "docker push".
set -e
"${TFSTAGE_ENGINE:-terraform}" output -raw registry >image.pushed
echo push >>log
