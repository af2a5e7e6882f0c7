from support import register_package

register_package()
