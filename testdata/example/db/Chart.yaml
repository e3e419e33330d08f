apiVersion: v2
name: db
description: A valid chart, whose storage cannot be resized by an upgrade.
version: 1.0.0
