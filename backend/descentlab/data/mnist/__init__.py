"""MNIST, by Yann LeCun, Corinna Cortes and Christopher J. C. Burges."""
