"""The evidence test: does a predictor go with the outcome more than its look-alikes do?"""
