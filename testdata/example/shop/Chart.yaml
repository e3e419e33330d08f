apiVersion: v2
name: shop
description: A small chart with one mistake, which shows once a nodeSelector is set.
version: 1.0.0
